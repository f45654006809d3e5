server:
  # Sampling: toolpen has model servers of its own. The last two also ask for it.
  - input-required-result-basic-sampling
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
