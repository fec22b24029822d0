policy:
  dir: policies
commands:
  scratch-free: {argv: [./scratch-free], kind: check}
  scratch-clean: {argv: [./scratch-clean], kind: action, needs_idle: true, timeout: 10m}
