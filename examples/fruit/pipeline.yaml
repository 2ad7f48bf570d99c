name: fruit
sources:
  lefts:
    from: {socket: {host: localhost, port: "${LEFT_PORT:9998}"}}
  rights:
    from: {socket: {host: localhost, port: "${RIGHT_PORT:9999}"}}
retention: 1h # the join has no time bound, so this says how long a line is kept
query: |
  SELECT l.value FROM lefts l JOIN rights r ON l.value = r.value
