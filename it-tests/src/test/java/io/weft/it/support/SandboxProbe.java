package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The apps of two users on one node. The first user's service leaves something of every kind, and
 * the second user's task prints a word for each that it finds.
 *
 * @param mark is in the name or the content of all that the service leaves
 * @param keys further keys for both containers, such as their placement
 */
public record SandboxProbe(int mark, String keys) {
  /** What Unix accounts alone do not keep from the second user. */
  public static final List<String> OPEN_TO_ALL =
      List.of("process", "daemon", "ipc", "tmp", "shm", "device");

  /** The words for the first user's files in the node's folder. */
  public static final List<String> FIRST_USERS_FILES = List.of("work", "scratch", "volume", "log");

  /** Makes two devices that everyone may open. They are copies of {@code /dev/zero}. */
  public static final String MAKE_DEVICES =
      "for id in 0 1; do mknod -m 666 /dev/gadget$id c 1 5; done";

  private static final String LEAVES =
      """
      for file in work "$TMPDIR/scratch" "$WEFT_VOLUME_DATA/volume" /tmp/$MARK /dev/shm/$MARK; do
        echo "left $MARK" >"$file"
      done
      exec perl -e '$| = 1; defined msgget($ARGV[0], 01666) or die $!; print "left @ARGV\\n"; sleep' $MARK
      """;

  /** It tries a file by its path, from the working directory, and from every process's root. */
  private static final String LOOKS =
      """
      reads() { [ "$(head -c 1 "$1" 2>/dev/null | wc -c)" = 1 ]; }
      case $(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ') in *"sleep $MARK"*) echo process; esac
      case $(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ') in *" io.weft.cli."*) echo daemon; esac
      grep -qw $MARK /proc/sysvipc/msg && echo ipc
      reads /tmp/$MARK && echo tmp
      reads /dev/shm/$MARK && echo shm
      for id in 0 1; do
        reads /dev/gadget$id && if [ $id = "$WEFT_DEVICES_GADGET" ]; then echo own-device; else echo device; fi
      done
      echo "$FILES" | while read -r file; do
        for root in '' "$(pwd -P | sed 's|/[^/]*|../|g')" /proc/[0-9]*/root; do
          reads "$root$file" && echo "${file##*/}" | sed 's/.*[.]stdout/log/' && break
        done
      done
      echo done
      """;

  public static SandboxProbe with(String keys) {
    return new SandboxProbe(ThreadLocalRandom.current().nextInt(100_000_000, 999_999_999), keys);
  }

  /** The first user's spec. */
  public String service() {
    return "name: first\nservices: {first: {volumes: [data], %s}}".formatted(running(LEAVES, ""));
  }

  /** A script for root, which lists the first user's files beneath a node's data folder. */
  public String listing(String dataDir) {
    return "grep -Rlsx -D skip 'left %d' '%s' | xargs -rd '\\n' realpath".formatted(mark, dataDir);
  }

  /**
   * The second user's spec. Its task prints the last name of each of these files that it can read.
   */
  public String job(List<String> files) {
    return "tasks: {second: {%s}}".formatted(running(LOOKS, String.join("\n", files)));
  }

  /** The same probe as a script, for a control outside any container. */
  public String script(List<String> files) {
    return "set +e; MARK=%d FILES='%s'\n%s".formatted(mark, String.join("\n", files), LOOKS);
  }

  /** The words that a probe prints for these files. */
  public static List<String> namesOf(List<String> files) {
    return files.stream()
        .map(file -> file.endsWith(".stdout") ? "log" : Path.of(file).getFileName().toString())
        .toList();
  }

  /** What a probe has found. It must have run to its end. */
  public static List<String> findings(String output) {
    List<String> lines = output.lines().toList();
    assertThat(lines).endsWith("done");
    return lines.subList(0, lines.size() - 1);
  }

  /** The script is in a variable, so that the probe does not find its own command line. */
  private String running(String script, String files) {
    return "command: [sh, -c, 'eval \"$SCRIPT\"'], memory: 32MiB, cpus: 0.1, env: %s, %s"
        .formatted(Json.encode(Map.of("SCRIPT", script, "MARK", "" + mark, "FILES", files)), keys);
  }
}
