package io.weft.it.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Translates between a process's pid on the host and the pid that the process sees in its sandbox.
 * Small pids recur in every sandbox and on the host, so a process tells its pid together with its
 * namespace, as in {@code 2 pid:[4026532201]}. That works without a sandbox too.
 */
public final class Pids {
  /** Shell code that expands to the shell's own pid and namespace. */
  public static final String OWN = "$$ $(readlink /proc/self/ns/pid)";

  private Pids() {}

  /** The host's pid of the running process that has told this pid and namespace. */
  public static long onHost(String told) {
    List<Long> found =
        ProcessHandle.allProcesses()
            .map(ProcessHandle::pid)
            .filter(pid -> toldBy(pid).equals(told.strip()))
            .toList();
    assertThat(found).as("the processes that know themselves as %s", told).hasSize(1);
    return found.get(0);
  }

  /**
   * What the process with this pid on the host would tell. Without /proc, that is the pid alone.
   */
  public static String toldBy(long hostPid) {
    Path process = Path.of("/proc/" + hostPid);
    try {
      String status = Files.readString(process.resolve("status"), ISO_8859_1);
      return status.replaceFirst("(?s).*\nNSpid:[^\n]*\t(\\d+)\n.*", "$1 ")
          + Files.readSymbolicLink(process.resolve("ns/pid"));
    } catch (IOException goneOrForeign) {
      return Files.exists(Path.of("/proc/self")) ? "" : Long.toString(hostPid);
    }
  }
}
