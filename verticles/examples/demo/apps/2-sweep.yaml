# More than fits, so that some of it waits and some is preempted. Each trial holds some memory, in a tail.
name: sweep
queue: research
tasks:
  trial:
    command:
      - sh
      - -c
      - |
        steps=$((20 + WEFT_INDEX % 7 * 5))
        head -c $((steps * 3))M /dev/zero | tail |
          for step in $(seq $steps); do echo "trial $WEFT_INDEX, step $step"; sleep 1; done
    count: 80
    memory: 384MiB
    cpus: 0.5
