package io.weft.cli.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.services.ProgramOptions.Program;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ProgramOptionsTest {
  @TempDir Path folder;

  @Test
  void wordsAfterTheDashesAreAnImagesCommand() throws IOException {
    Program program =
        read(
            "--image h.org/shop/api:1 --entrypoint= --registry-user ci --registry-secret s -- serve --fast");

    assertThat(program.launch())
        .isEqualTo(
            Launch.ofImage(
                Image.of("h.org/shop/api:1").withEntrypoint(List.of()).withStoredLogin("ci", "s"),
                "serve",
                "--fast"));
    assertThat(program.origin()).isEqualTo("h.org/shop/api");
    assertThat(program.isVersionOf(read("--image h.org/shop/api:2").launch())).isTrue();
    assertThat(program.isVersionOf(read("--image h.org/blog/api:1").launch())).isFalse();
    assertThat(program.isVersionOf(Launch.of("serve"))).isFalse();
  }

  @Test
  void aJarRunsInTheImageAndNamesTheApp() throws IOException {
    Path jar = folder.resolve("shop-1.0.jar");
    new JarOutputStream(Files.newOutputStream(jar), new Manifest()).close();

    Program program = read(jar + " --verticle a.Api --image jre");

    assertThat(program.launch().verticle().className()).isEqualTo("a.Api");
    assertThat(program.launch().image()).isEqualTo(Image.of("jre"));
    assertThat(program.appName()).isEqualTo("shop");
  }

  @ParameterizedTest
  @CsvSource({
    "redis:7, redis",
    "h.org:5000/shop/api.v2:1, api.v2",
    "oci-archive:web-1.2.tar, web",
    "docker-archive:web_v3.tar.gz:shop/api:1, web",
    "oci-archive:+.tar, image"
  })
  void anAppIsNamedAfterItsImageWithoutTheVersion(String image, String name) throws IOException {
    if (image.contains("-archive:")) {
      Files.writeString(folder.resolve(image.split(":", 3)[1]), "tar");
    }
    assertThat(read("--image " + image).appName()).isEqualTo(name);
  }

  @ParameterizedTest
  @CsvSource({
    "--detach, give a JAR to deploy",
    "a.jar b.jar, give one JAR",
    "a.jar --image a -- serve, give one JAR",
    "--image a serve, an image's command goes after '--'",
    "--image a --lib b, --lib is for a verticle",
    "a.jar --image a --java 21, an image brings its own",
    "a.jar --workdir /a, need --image",
    "--image a --registry-secret s, needs --registry-user"
  })
  void whatWouldBeIgnoredIsRefused(String arguments, String cause) {
    assertThatThrownBy(() -> read(arguments)).hasMessageContaining(cause);
  }

  private Program read(String arguments) throws IOException {
    DeployCommand deploy = new DeployCommand();
    new CommandLine(deploy).parseArgs(arguments.split(" "));
    return deploy.programOptions.read(new LocalFiles(folder, new Terminal(Set.of()) {}));
  }
}
