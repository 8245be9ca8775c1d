id: tide
title: Look up a tide
category: docs
prompt: |
  Write the time of today's high tide in Brest to out.md.
success:
  file_exists: out.md
  contains: "06:42"
