package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.protocol.Codec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VertxOptionsFormatTest {
  private static final String CLEAN =
      """
      services:
        web:
          jar: web.jar
          deploymentOptions:
            instances: 2
            threading-model: virtual_thread
            config: {a: 1, b: 1.10}
          config: {a: 2}
          vertxOptions:
            workerPoolSize: "${WEFT_COUNT}"
            maxWorkerExecuteTime: "120000000000"
            metricsOptions: {enabled: true, influx: {password: sesame}}
            eventBusOptions: {tcpNoDelay: no}
          check: {command: [test, -f, warm]}
          java: 17
      name: shop
      """;

  @Test
  void optionsAreSpelledAsVertxReadsThemAndSurviveARequest() {
    AppSpec spec = read(CLEAN);
    Launch launch = spec.services().get(0).launch();

    assertThat(launch.verticle().config()).isEqualTo("{\"a\":2,\"b\":1.10}");
    assertThat(launch.verticle().deploymentOptions())
        .isEqualTo("{\"instances\":2,\"threadingModel\":\"VIRTUAL_THREAD\"}");
    assertThat(launch.verticle().vertxOptions())
        .contains("\"tcpNoDelay\":false", "\"maxWorkerExecuteTime\":120000000000");
    assertThat(launch.minJava()).isEqualTo(21);
    assertThat(
            SpecFormat.readUploaded(
                Documents.parse("request", Codec.encode(SpecFormat.write(spec)))))
        .isEqualTo(spec);
  }

  @Test
  void aSecretAmongThemIsHiddenAndWhatWasShownIsRefused() {
    String shown = Secrets.shown(read(CLEAN)).toString();

    assertThat(shown).doesNotContain("sesame");
    assertThatThrownBy(() -> read(shown))
        .hasMessageContaining("metricsOptions: this holds <hidden>");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          instances: 2   | instnces: 2     | 5  | the nearest known key is 'instances'
          instances: 2   | instances: two  | 5  | expected a whole number from 1
          instances: 2   | instances: 0    | 5  | expected a whole number from 1
          instances: 2   | worker: true    | 5  | 'threadingModel: WORKER'
          instances: 2   | ha: true        | 5  | HA stays off
          virtual_thread | EXTERNAL        | 6  | expected one of EVENT_LOOP, WORKER, VIRTUAL_THREAD
          tcpNoDelay: no | port: 4000      | 13 | Weft gives each instance's bus its address
          tcpNoDelay: no | ssl: false      | 13 | Weft sets the bus's TLS
          tcpNoDelay: no | tcpNoDelay: [1] | 13 | expected one value
          java: 17       | java: 1.8       | 15 | expected a whole number
          warm]          | warm], http: /  | 14 | a command or a port, not both
          """)
  void aMistakeIsRefusedAtItsLine(String right, String wrong, int line, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
        .hasMessageStartingWith("app.yaml, line " + line + ":")
        .hasMessageContaining(message);
  }

  @Test
  void aMasterRunsOnce() {
    assertThatThrownBy(() -> read("master: {jar: a.jar, deploymentOptions: {instances: 2}}"))
        .hasMessageEndingWith("instances: an app has one master");
  }

  /** An upgrade of Vert.x may bring keys, or change their types. */
  @Test
  void everyKeyThatVertxWritesIsKnownWithItsType() {
    assertKnown(new DeploymentOptions().toJson(), VertxKeys.DEPLOYMENT);
    assertKnown(new VertxOptions().toJson(), VertxKeys.VERTX);
  }

  private static void assertKnown(JsonObject written, VertxKeys.Keys known) {
    assertThat(known.types().keySet()).containsAll(written.fieldNames());
    for (String key : written.fieldNames()) {
      VertxKeys.Type type = known.types().get(key);
      if (type instanceof VertxKeys.Keys inner) {
        assertKnown(written.getJsonObject(key), inner);
      } else if (type instanceof VertxKeys.Whole range) {
        assertThat(written.getLong(key)).as(key).isBetween(range.min(), range.max());
      } else if (type instanceof VertxKeys.Choice choice) {
        assertThat(written.getString(key)).as(key).isIn(choice.names());
      } else if (type instanceof VertxKeys.Flag) {
        assertThat(written.getValue(key)).as(key).isInstanceOf(Boolean.class);
      }
    }
  }

  private static AppSpec read(String text) {
    return SpecFormat.read(
        Documents.parse("app.yaml", text.getBytes(UTF_8)),
        "app",
        name -> new FileRef(name, "0".repeat(64), false));
  }
}
