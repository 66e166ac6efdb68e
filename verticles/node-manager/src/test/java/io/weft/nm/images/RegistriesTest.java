package io.weft.nm.images;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RegistriesTest {
  @Test
  void onlyLoopbackMaySpeakPlainHttp() {
    assertThat(
            List.of(
                "localhost", "localhost:5000", "127.0.0.1", "127.8.9.1:80", "[::1]", "[::1]:5000"))
        .allMatch(Registries::isLoopback);
    assertThat(
            List.of(
                "docker.io",
                "127.0.0.1.example.com",
                "localhost.example.com:5000",
                "192.0.2.1:5000"))
        .noneMatch(Registries::isLoopback);
  }

  @Test
  void aMirrorIsARuleAndACommentIsNot(@TempDir Path settings) throws IOException {
    Files.writeString(
        settings.resolve("registries.conf"),
        "# [[registry]]\nunqualified-search-registries = []\n");
    assertThat(Registries.haveRules(settings)).isFalse();

    Path more = Files.createDirectory(settings.resolve("registries.conf.d"));
    Files.writeString(more.resolve("mirror.conf"), "[[registry]]\nprefix = \"docker.io\"\n");
    assertThat(Registries.haveRules(settings)).isTrue();
  }
}
