server:
  # MCP logging: toolpen logs to stderr.
  - logging-set-level
  - tools-call-with-logging
  # Sampling: toolpen has model servers of its own.
  - tools-call-sampling
  # Resource subscriptions.
  - resources-subscribe
  - resources-unsubscribe
  # They need a form's whole schema. A plugin asks one question, and the host writes the form.
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
