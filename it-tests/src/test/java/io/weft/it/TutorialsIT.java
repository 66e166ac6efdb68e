package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Overlapped;
import io.weft.it.support.Page;
import io.weft.it.support.Ports;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Types each page's commands in order: those of every block that has {@code ./weft} in it. A block
 * of YAML that begins with its file's name is saved first.
 */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TutorialsIT {
  @RegisterExtension static final Overlapped SHOP = new Overlapped(TutorialsIT::followTheShop);

  @RegisterExtension final Weft weft = new Weft();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      README.md        | (?s).*hello from 3.*hello world, number 1.*RUNNING.*
      docs/services.md | (?s).*hello world, number 1.*hi world, number 2.*hello world, number 3.*
      docs/jobs.md     | (?s).*rate 0.1\\nrate 0.01\\nrate 0.001\\n.*
      docs/masters.md  | (?s).*9592\\n
      docs/queues.md   | (?s).*root.etl.*nothing waits for room\\n
      """)
  void aPagesCommandsWork(String page, String expected) throws IOException {
    Needs.program("factor");
    assertThat(new Reader(weft).follow(page)).matches(expected);
  }

  @Test
  @Order(Overlapped.LAST)
  void theShopsCommandsWork() throws Throwable {
    SHOP.await();
  }

  private static void followTheShop(Weft weft) throws IOException {
    Stream.of("pg_isready", "curl").forEach(Needs::program);
    Needs.that(Files.isDirectory(Path.of("/usr/lib/postgresql")), "needs Debian's PostgreSQL");
    String first = "{\"key\":\"first\",\"number\":1,\"items\":[\"tea\",\"scones\"]}";
    String second = "{\"key\":\"second\",\"number\":2,\"items\":[\"jam\"]}";
    Reader reader = new Reader(weft);

    assertThat(reader.follow("docs/shop.md"))
        .containsSubsequence(
            "http://127.0.0.1:" + reader.shopPort,
            "Welcome to the shop\n",
            first + "\n" + first + "\n",
            "Everything must go\n",
            "Welcome to the shop\n[\"jam\"]\n",
            "[" + second + "," + first + "]\n");
    Eventually.holds(() -> assertThat(weft.json("volumes", "--json")).isEmpty());
  }

  /** Follows one page. */
  private static final class Reader {
    private final int shopPort = Ports.free();
    private final Weft weft;
    private Running dev;

    Reader(Weft weft) {
      this.weft = weft;
    }

    /** Returns what the commands have printed. */
    String follow(String page) throws IOException {
      Files.createSymbolicLink(weft.path("weft"), Weft.DISTRIBUTION.resolve("bin/weft"));
      Files.createSymbolicLink(weft.path("verticles"), Weft.PROJECT.resolve("verticles"));
      StringBuilder printed = new StringBuilder();

      for (Page.Block block : Page.at(page).blocks()) {
        if (block.code().matches("(?s)# \\S+\\.yaml\n.*")) {
          weft.write(block.code().split("\\s")[1], block.code());
        } else if (block.code().contains("./weft ")) {
          block
              .code()
              .lines()
              .forEach(line -> printed.append(type(line.replaceFirst(" +# .*", ""))));
        }
      }

      return printed.toString();
    }

    /**
     * The reader keeps a cluster in another terminal. Its port may be taken here, and CI runs
     * Maven.
     */
    private String type(String line) {
      if (!line.startsWith("./weft dev")) {
        return line.startsWith("mvn ")
            ? ""
            : weft.exec("sh", "-ec", onAFreePort(line)).exitsWith(0).out();
      }
      if (dev != null) {
        dev.signal("INT").exitsWith(0);
      }
      dev = weft.exec("sh", "-c", "exec " + line + " --port 0");
      return dev.awaitReady();
    }

    /** The shop's port may be taken here too, so it is changed in the commands and in the spec. */
    private String onAFreePort(String line) {
      return line.endsWith(" my-shop")
          ? line + "; sed -i s/8080/" + shopPort + "/ my-shop/shop.yaml"
          : line.replace("127.0.0.1:8080", "127.0.0.1:" + shopPort);
    }
  }
}
