package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.HealthCheck;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Sizes;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Codec;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServiceFormatTest {
  private static final String CLEAN =
      """
      bus: shop
      services:
        api:
          jar: orders.jar
          verticle: com.example.Api
          libs: [db.jar]
          files: [schema.sql]
          instances: 3
          ports: [http, admin]
          check: {http: /up, every: 1s}
          config: {greeting: hi, retries: 3, zip: "010", deep: {list: [true, null, 1.5]}}
        cron: {command: [cron, -f], atMostOne: true, stopGrace: 2m}
      """;

  @Test
  void readsVerticlesAndCommandsWithTheirDefaults() {
    ServiceSpec api = read(CLEAN).service("api").orElseThrow();
    ServiceSpec cron = read(CLEAN).service("cron").orElseThrow();

    assertThat(api.launch().verticle())
        .isEqualTo(
            new VerticleSpec(
                "com.example.Api",
                List.of("orders.jar", "db.jar"),
                "{\"greeting\":\"hi\",\"retries\":3,\"zip\":\"010\",\"deep\":{\"list\":[true,null,1.5]}}",
                List.of()));
    assertThat(api.resources()).isEqualTo(Resources.of(256 * Sizes.MIB, 0.5));
    assertThat(api.serving().check())
        .isEqualTo(new HealthCheck("http", "/up", Duration.ofSeconds(1), Duration.ofSeconds(5), 3));
    assertThat(List.of(cron.instances(), cron.singleton(), cron.serving().stopGrace()))
        .containsExactly(1, true, Duration.ofMinutes(2));
  }

  @Test
  void readsWhatItWrites() {
    assertThat(
            SpecFormat.readUploaded(
                Documents.parse("the request", Codec.encode(SpecFormat.write(read(CLEAN))))))
        .isEqualTo(read(CLEAN));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          instances: 3    | singleton: yes, but | line 8: services.api.singleton: expected true or false
          instances: 3    | memory: 16MiB       | line 3: services.api: a verticle needs at least 64 MiB
          instances: 3    | command: [java]     | line 4: services.api.jar: this key is for a verticle
          jar: orders.jar | cpus: 1             | line 3: services.api: 'jar' is missing
          [http, admin]   | [8080]              | line 3: services.api: '8080' is not a port's name
          every: 1s       | port: grpc          | line 3: services.api: the check is on the port 'grpc'
          stopGrace: 2m   | instances: 2        | line 12: services.cron: a singleton has at most 1 instance
          """)
  void aMistakeIsNamedWithItsPlace(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
        .hasMessageStartingWith("app.yaml, " + message);
  }

  private static AppSpec read(String text) {
    return SpecFormat.read(
        Documents.parse("app.yaml", text.getBytes(UTF_8)),
        "app",
        name -> new FileRef(name, "0".repeat(64), false));
  }
}
