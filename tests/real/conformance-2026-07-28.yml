server:
  # Sampling: toolpen has model servers of its own. The last two also ask for it.
  - input-required-result-basic-sampling
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  # They need a tool that requires sampling, and fails with a protocol error that plugins cannot give.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
