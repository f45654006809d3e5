#pragma once

// Frees everything that malloc has handed out.
void arena_reset(void);
