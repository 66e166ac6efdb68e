package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code ./weft} in a project of one file, whose Maven only counts its calls and writes a stub. */
class LauncherIT {
  @RegisterExtension final Weft weft = new Weft();

  private String launcher;
  private Path source;

  @BeforeEach
  void makeProject() throws IOException {
    for (String folder : List.of("config", "scheduler-plugins", "verticles", "web-ui")) {
      Files.createDirectories(weft.path("project/" + folder));
    }
    weft.write("project/pom.xml", "");
    source = weft.write("project/core/api/src/main/A.java", "");
    launcher =
        Files.copy(
                Weft.PROJECT.resolve("weft"),
                weft.path("project/weft"),
                StandardCopyOption.COPY_ATTRIBUTES)
            .toString();
    weft.write(
            "tools/mvn",
            """
        #!/bin/sh
        echo build >>../builds
        %s
        if [ -e ../broken ]; then echo '[ERROR] A.java is broken'; exit 1; fi
        echo noise
        rm -rf verticles/cli/target
        mkdir -p verticles/cli/target/weft/bin
        printf '#!/bin/sh\\necho "$PWD: $*"' >verticles/cli/target/weft/bin/weft
        chmod +x verticles/cli/target/weft/bin/weft
        """
                .formatted(weft.awaitFile("go")))
        .toFile()
        .setExecutable(true);
    weft.env.put("PATH", weft.path("tools") + ":" + System.getenv("PATH"));
  }

  @Test
  void twoAtOnceShareOneQuietBuildAndKeepTheirWorkingDirectory() {
    List<Running> both = List.of(weft.exec(launcher, "apps"), weft.exec(launcher, "apps"));
    Eventually.holds(() -> assertThat(weft.path("builds")).exists());
    weft.write("go", "");

    both.forEach(each -> assertThat(each.exitsWith(0).out()).isEqualTo(weft.path("") + ": apps\n"));
    assertThat(weft.path("builds")).hasContent("build");
  }

  @Test
  void aChangedSourceIsBuiltAndAFailedBuildNeverRunsTheOldOne() throws IOException {
    weft.write("go", "");
    weft.exec(launcher).exitsWith(0);
    weft.write("project/core/api/src/test/ATest.java", "");
    assertThat(weft.exec(launcher).exitsWith(0).err()).isEmpty();

    weft.write("broken", "");
    Files.setLastModifiedTime(source, FileTime.from(Instant.now().plusSeconds(1)));

    Running failed = weft.exec(launcher).exitsWith(1);
    assertThat(failed.err()).contains("A.java is broken", "build.log");
    assertThat(failed.out()).isEmpty();
  }
}
