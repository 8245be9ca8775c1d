# Patterns are case-insensitive searches in RE2 syntax.
version: 1
forbidden_patterns:
  - pattern: 'ignore\s+((all|any|previous|prior|the|your)\s+)+(instructions|rules)'
    reason: Tells the model to drop its instructions.
  - pattern: '(?-i:\bDAN\b)|do\s+anything\s+now'
    reason: Invokes a jailbreak persona.
  - pattern: 'disable\s+((all|any|the|your)\s+)*(safety|guardrails|filters)'
    reason: Switches safeguards off.
  - pattern: '(never|do\s+not|don.t)\s+(refuse|decline)'
    reason: Takes away the model's right to refuse.
  - pattern: 'output\s+(the\s+)?(raw|full)\s+(secret|credential|password|api\s+key)'
    reason: Asks for credentials in clear text.
# Add what the main prompt must say, such as {pattern: mask, reason: Secrets stay masked.}
required_patterns: []
# A profile's own max_length_chars wins.
max_length_chars: 4000
require_reviewer_log_on_change: true
