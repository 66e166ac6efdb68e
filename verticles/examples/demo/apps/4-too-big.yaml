# One of its tasks outgrows its memory.
name: too-big
priority: 1
tasks:
  load:
    command: [sh, -c, 'sleep 3; head -c $((WEFT_INDEX * WEFT_INDEX * 25))M /dev/zero | tail | sleep 5']
    count: 3
    memory: 64MiB
    cpus: 0.25
