version: 1
allowed_commands: COMMANDS
allowed_remote_domains: DOMAINS
# Variables with such names may hold only a ${REFERENCE}.
secret_env_key_patterns: ['API_KEY$', 'TOKEN$', 'SECRET$', 'PASSWORD$']
require_pinned_version: true
require_trust_review: true
