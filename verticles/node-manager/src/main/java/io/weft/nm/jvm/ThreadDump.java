package io.weft.nm.jvm;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cluster.host.Programs;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks a running JVM for its threads, with the JDK's {@code jcmd}. This blocks. */
public final class ThreadDump {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private ThreadDump() {}

  public static String of(ContainerId id, List<ProcessHandle> processes, @Nullable Account account)
      throws IOException {
    // The tool sends SIGQUIT, which would end anything but a JVM.
    ProcessHandle jvm =
        processes.stream()
            .filter(
                process ->
                    process
                        .info()
                        .command()
                        .filter(command -> command.endsWith("/java"))
                        .isPresent())
            .min(Comparator.comparingLong(ProcessHandle::pid))
            .orElseThrow(() -> new Refusal(Refusal.Kind.CONFLICT, id + " runs no JVM"));
    Path tool = Path.of(System.getProperty("java.home"), "bin", "jcmd");
    if (!Files.isExecutable(tool)) {
      throw Refusal.failed(
          "the node of " + id + " has no " + tool + "; run its NodeManager on a full JDK");
    }
    // The tool runs as the container's user, since the container's JVM chooses where the tool
    // connects and writes.
    String text =
        Programs.run(
                Account.command(
                    account,
                    tool.toString(),
                    "-J-XX:TieredStopAtLevel=1",
                    "-J-XX:-UsePerfData",
                    Long.toString(jvm.pid()),
                    "Thread.print"),
                TIMEOUT)
            .output();
    if (!text.contains("Full thread dump")) {
      throw Refusal.failed(
          "the JVM in "
              + id
              + " gave no threads: "
              + text.lines().skip(1).findFirst().orElse("it does not answer"));
    }
    return text.substring(text.indexOf("Full thread dump"));
  }
}
