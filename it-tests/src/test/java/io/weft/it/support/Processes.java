package io.weft.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.weft.container.SpareMain;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The host's view of the processes and cgroups that a test has caused. */
public final class Processes {
  private Processes() {}

  public static void signal(long pid, String name) {
    try {
      Process kill =
          new ProcessBuilder("sh", "-c", "kill -s $0 $1", name, Long.toString(pid)).start();
      assertThat(kill.onExit().join().exitValue()).as("kill -s %s %d", name, pid).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A zombie has no command, and counts as gone. */
  public static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isPresent();
  }

  /** Kills a process at once, and waits until its ports and locks are free. */
  public static void crash(long pid) {
    signal(pid, "KILL");
    Eventually.holds(() -> assertThat(ProcessHandle.of(pid)).isEmpty());
  }

  /** The processes whose working directory is beneath a folder, as that of every container is. */
  public static List<ProcessHandle> workingIn(Path folder) {
    return ProcessHandle.allProcesses()
        .filter(
            process -> {
              try {
                return Files.readSymbolicLink(Path.of("/proc/" + process.pid() + "/cwd"))
                    .startsWith(folder);
              } catch (IOException gone) {
                return false;
              }
            })
        .toList();
  }

  /**
   * The JVMs that the node with this folder has started ahead, also those that have a verticle by
   * now.
   */
  public static List<Long> spareJvmsIn(Path dataDir) {
    return ProcessHandle.allProcesses()
        .filter(process -> process.info().commandLine().orElse("").contains(SpareMain.JVM_OPTION))
        .filter(process -> process.parent().filter(supervisorsOf(dataDir)::contains).isPresent())
        .map(ProcessHandle::pid)
        .toList();
  }

  /** With their helpers, for all nodes beneath a folder. */
  public static List<ProcessHandle> supervisorsOf(Path folder) {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                process
                    .info()
                    .commandLine()
                    .orElse("")
                    .matches(".*perl.* " + Pattern.quote(folder.toString()) + "/.*/status *"))
        .toList();
  }

  /** The first processes of the sandboxes of all nodes beneath a folder. */
  public static List<ProcessHandle> sandboxesOf(Path folder) {
    String mounted = folder.toString().replace(" ", "\\040") + "/";
    return ProcessHandle.allProcesses()
        .filter(process -> read(process, "cmdline").startsWith("weft-init"))
        .filter(process -> read(process, "mountinfo").contains(mounted))
        .toList();
  }

  /** A process's file in /proc, or nothing if the process has gone. */
  static String read(ProcessHandle process, String file) {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + process.pid(), file)), UTF_8);
    } catch (IOException gone) {
      return "";
    }
  }

  /** Every cgroup, in any hierarchy, that is named after a cluster. */
  public static List<Path> cgroupsOf(String cluster) {
    List<Path> found = new ArrayList<>();
    collect(new File("/sys/fs/cgroup"), "weft-" + cluster + "-", found);
    return found;
  }

  /** The processes in a cluster's containers, in the order in which systemd would find them. */
  public static List<ProcessHandle> inCgroupsOf(String cluster) {
    return cgroupsOf(cluster).stream()
        .flatMap(root -> Stream.ofNullable(root.toFile().listFiles(File::isDirectory)))
        .flatMap(Stream::of)
        .flatMap(group -> pidsIn(group.toPath()).stream())
        .distinct()
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .toList();
  }

  private static List<String> pidsIn(Path group) {
    try {
      return Files.readAllLines(group.resolve("cgroup.procs"));
    } catch (IOException removed) {
      return List.of();
    }
  }

  private static void collect(File group, String prefix, List<Path> found) {
    if (group.getName().startsWith(prefix)) {
      found.add(group.toPath());
    }
    for (File child : requireNonNullElse(group.listFiles(File::isDirectory), new File[0])) {
      if (!Files.isSymbolicLink(child.toPath())) {
        collect(child, prefix, found);
      }
    }
  }

  /** Waits until a process has used no cpu for a while. */
  public static void awaitIdle(long pid) {
    ProcessHandle process = ProcessHandle.of(pid).orElseThrow();
    AtomicReference<Duration> cpu = new AtomicReference<>();
    await()
        .atMost(Eventually.PATIENCE)
        .pollInterval(Duration.ofMillis(400))
        .until(
            () -> process.info().totalCpuDuration().orElseThrow(),
            now -> now.equals(cpu.getAndSet(now)));
  }
}
