package io.weft.nm.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Asks a running JVM for its threads, with the JDK's own tool. This blocks. */
public final class ThreadDump {
  private static final long PATIENCE_SECONDS = 20;
  private static final int MAX_BYTES = 4 << 20;

  private ThreadDump() {}

  public static String of(ContainerProcess container) throws IOException {
    ContainerId id = container.facts().id();
    // The tool sends SIGQUIT, which would end anything but a JVM.
    ProcessHandle jvm =
        container.members().stream()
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
    Process dump =
        new ProcessBuilder(
                tool.toString(),
                "-J-XX:TieredStopAtLevel=1",
                Long.toString(jvm.pid()),
                "Thread.print")
            .redirectErrorStream(true)
            .start();
    CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .execute(dump::destroyForcibly);
    String text;
    try (InputStream out = dump.getInputStream()) {
      text = new String(out.readNBytes(MAX_BYTES), UTF_8);
    }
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
