package io.weft.nm.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.cluster.host.FileOwners;
import io.weft.protocol.Jdk;
import io.weft.protocol.document.Documents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JdksTest {
  @TempDir Path folder;

  @Test
  void theOldestJdkThatSufficesIsChosenAndOnlyRealNewerOnesAreListed() throws IOException {
    jdk("all/b", "JAVA_VERSION=\"95.0.1\"");
    jdk("all/c", "JAVA_VERSION=\"91\"");
    jdk("all/old", "JAVA_VERSION=\"1.8.0_402\"");
    jdk("all/foreign", "JAVA_VERSION=\"93\"\nOS_ARCH=\"vax\"");
    jdk("single", "JAVA_VERSION=\"97-ea\"");
    Files.createSymbolicLink(folder.resolve("all/default"), folder.resolve("all/b"));
    Files.delete(jdk("all/removed", "JAVA_VERSION=\"92\"").resolve("bin/java"));

    Jdks jdks = read("[all, single]", false);

    assertThat(jdks.usable())
        .extracting(Jdk::version)
        .containsExactly(Jdks.OWN.version(), 91, 95, 97);
    assertThat(jdks.atLeast(17)).contains(Jdks.OWN);
    assertThat(jdks.atLeast(92))
        .contains(new Jdk(95, folder.toRealPath().resolve("all/b").toString()));
    assertThat(jdks.atLeast(98)).isEmpty();
  }

  @Test
  void aJdkThatContainersUsersCannotReadIsNotOffered() throws IOException {
    FileOwners.permit(jdk("private", "JAVA_VERSION=\"91\""), "rwx------");

    assertThat(read("private", true).usable()).containsExactly(Jdks.OWN);
    assertThat(read("private", true).unreadable()).extracting(Jdk::version).containsExactly(91);
  }

  @Test
  void anEntryWithoutAJdkIsRefused() {
    assertThatThrownBy(() -> read("[nowhere]", false))
        .hasMessageContainingAll("line 1", "nowhere is no JDK");
  }

  private Path jdk(String name, String release) throws IOException {
    Path home = folder.resolve(name);
    FileOwners.permit(
        Files.createFile(Files.createDirectories(home.resolve("bin")).resolve("java")),
        "rwxr-xr-x");
    Files.writeString(home.resolve("release"), release);
    return home;
  }

  private Jdks read(String setting, boolean forOtherUsers) {
    return Jdks.read(
        Documents.parse("nm.yaml", ("jdks: " + setting).getBytes(UTF_8)).section("jdks"),
        folder.resolve("nm.yaml"),
        forOtherUsers);
  }
}
