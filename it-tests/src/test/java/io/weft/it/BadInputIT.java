package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Jars;
import io.weft.it.support.Ports;
import io.weft.it.support.Weft;
import io.weft.nm.NodeManagerSettings;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.sdk.internal.ClientSettings;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mistakes that are caught before any cluster is needed. */
class BadInputIT {
  @RegisterExtension final Weft weft = new Weft();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      2 | run                            | COMMAND
      2 | run --memroy 1g true           | did you mean '--memory'?
      2 | stauts last                    | 'status'?
      2 | run --memory lots true         | 'lots' is not a size
      2 | run --memory 512 true          | give a unit
      2 | run --timeout 10 true          | '10' is not a duration
      2 | run -n 0 true                  | count must be from 1
      2 | run --file absent.txt true     | absent.txt: no such file
      2 | run --file /dev/null true      | neither a plain file nor a folder
      2 | run --detach true              | no cluster is running
      2 | submit absent.yaml             | absent.yaml: no such file
      2 | dev --nodes 0                  | --nodes takes 1 to
      2 | deploy absent.jar --verticle A | absent.jar: no such file
          2 | init --host 0.0.0.0            | not an address at which others
          2 | scale last -- -1               | 0 to 1000 instances
          1 | apps                           | no cluster is running
      """)
  void namesTheCause(int status, String command, String cause) {
    weft.start(command.split(" ")).refuses(status, cause);
  }

  @Test
  void aJarThatCannotWorkIsRefusedWithItsCause() {
    weft.write("text.jar", "not a zip");
    Jars.write(
        weft.path("old.jar"),
        Jars.verticles(),
        Map.of("META-INF/vertx/vertx-version.txt", "4.5.9".getBytes(UTF_8)));
    String examples = Weft.EXAMPLES.resolve("target/examples.jar").toString();

    weft.start("deploy", "text.jar", "--verticle", "A").refuses(2, "text.jar is not a jar");
    weft.start("deploy", "old.jar", "--verticle", "A").refuses(2, "bundles Vert.x 4.5.9");
    weft.start("deploy", examples, "--verticle", "Greeter")
        .refuses(2, "no class Greeter", "io.weft.examples.Gateway, io.weft.examples.Greeter");
  }

  @Test
  void initReplacesNothing() {
    weft.write("home/client.yaml", "url: mine");

    weft.start("init").refuses(1, "client.yaml exists");

    assertThat(weft.path("home")).isDirectoryNotContaining("glob:**/{rm,nm}*");
  }

  @Test
  void aMalformedSpecIsNamedWithItsLine() {
    weft.write("job.yaml", "tasks:\n  a:\n    command: [true\n");

    weft.start("submit", "job.yaml").refuses(2, "job.yaml, line ", "not valid YAML");
  }

  @Test
  void anUnknownSettingIsNamedWithItsLineAndTheNearestKey() {
    weft.write("rm.yaml", "dataDir: rm\nnetwork:\n  htpPort: 1\n");

    weft.start("start", "rm", "--config", "rm.yaml")
        .refuses(2, "rm.yaml, line 3", "htpPort", "'httpPort'");
  }

  @Test
  void aConfiguredClusterThatIsDownIsAnErrorAndNoEmbeddedOneStandsIn() {
    String url = "http://127.0.0.1:" + Ports.free();
    weft.env.put("WEFT_URL", url);

    weft.start("run", "--", "echo", "hi").refuses(1, "cannot reach", url);
  }

  @Test
  void twoResourceManagersAreToldToAddAWitness() {
    weft.write("rm.yaml", "dataDir: rm\nresourceManagers: ['127.0.0.1:7702', '127.0.0.1:7712']");

    weft.start("start", "rm", "--config", "rm.yaml")
        .refuses(2, "rm.yaml, line 2", "needs a majority", "weft start witness");
    weft.start("init", "--host", "127.0.0.1,127.0.0.1").refuses(2, "needs a majority", "--witness");
  }

  @Test
  void theSampleSettingsLoad() {
    Path samples = Weft.DISTRIBUTION.resolve("config");
    ResourceManagerSettings manager = ResourceManagerSettings.read(samples.resolve("rm.yaml"));
    NodeManagerSettings node = NodeManagerSettings.read(samples.resolve("nm.yaml"));
    ResourceManagerSettings bareManager =
        ResourceManagerSettings.read(weft.write("rm.yaml", "dataDir: " + manager.dataDir()));
    NodeManagerSettings bareNode =
        NodeManagerSettings.read(
            weft.write("nm.yaml", "id: node1\ndataDir: " + node.dataDir() + "\nkeyFile: unread"));

    // The samples claim to show the defaults.
    assertThat(manager)
        .usingRecursiveComparison()
        .ignoringFields("file", "key", "queues")
        .isEqualTo(bareManager);
    assertThat(manager.queues().get().scheduler().value())
        .isEqualTo(bareManager.queues().get().scheduler().value());
    assertThat(node).usingRecursiveComparison().ignoringFields("file", "key").isEqualTo(bareNode);
    assertThat(ClientSettings.read(samples.resolve("client.yaml")).urls())
        .containsExactly(URI.create(manager.network().httpUrl(manager.network().httpPort())));
  }
}
