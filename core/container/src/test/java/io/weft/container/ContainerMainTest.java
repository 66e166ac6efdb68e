package io.weft.container;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.container.link.Boot;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerMainTest {
  @Test
  void aFailureIsReportedEvenIfNoTerminationMessageCanBeWritten(@TempDir Path folder)
      throws IOException, InterruptedException {
    Files.createDirectory(folder.resolve(Boot.TERMINATION_MESSAGE));
    Boot boot =
        new Boot(
            new ContainerId(1, 1),
            "no.Such",
            List.of(),
            "{}",
            "127.0.0.1",
            "127.0.0.1",
            0,
            null,
            0,
            false,
            null,
            "",
            "");
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                ContainerMain.class.getName())
            .directory(Files.createDirectory(folder.resolve("work")).toFile())
            .redirectErrorStream(true)
            .start();
    try (OutputStream in = jvm.getOutputStream()) {
      in.write(LinkCodec.encode(boot, Boot.class).getBytes());
    }

    assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8))
        .containsSubsequence(
            "no.Such failed", "ClassNotFoundException", "cannot write the termination message");
    assertThat(jvm.waitFor()).isOne();
  }
}
