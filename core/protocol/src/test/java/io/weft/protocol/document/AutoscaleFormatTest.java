package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.Autoscale;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys {@code autoscale} and {@code canary}. */
class AutoscaleFormatTest {
  private static AppSpec read(String keys) {
    return parse(
        "{name: shop, services: {web: {command: [x], %s}}}".formatted(keys).getBytes(UTF_8));
  }

  private static AppSpec parse(byte[] text) {
    return SpecFormat.readUploaded(Documents.parse("spec", text));
  }

  @Test
  void aServiceIsScaledByCpuUnlessItNamesRequests() {
    assertThat(read("autoscale: {max: 8}").services().get(0).autoscale())
        .isEqualTo(new Autoscale(1, 8, 0, 70, Duration.ofMinutes(5)));
    assertThat(read("autoscale: {max: 8, requests: 20}").services().get(0).autoscale())
        .isEqualTo(new Autoscale(1, 8, 20, 0, Duration.ofMinutes(5)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      autoscale: {min: 2, max: 8}                          | autoscale: 2-8
      autoscale: 2-8                                       | autoscale: 2 .. 8
      autoscale: {max: 8, requests: 20, cpu: 50%, idle: 1m} | autoscale: {Max: "8", requests: 20, CPU: 50 %, idle: 60s}
      expose: 80, instances: 0, autoscale: 0-1, canary: 1  | expose: 80, instances: 0, autoscale: {min: 0, max: 1}, canary: "1"
      """)
  void spellingsReadAlikeAndAreWrittenBack(String usual, String other) {
    assertThat(read(other))
        .isEqualTo(read(usual))
        .isEqualTo(parse(Codec.encode(SpecFormat.write(read(usual)))));
  }

  @Test
  void theSpecInForceLeavesOutTheCountThatAutoscalingHasChosen() {
    assertThat(parse(Codec.encode(Secrets.shown(read("instances: 5, autoscale: 2-8")))))
        .isEqualTo(read("autoscale: 2-8"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      autoscale: true                      | expected a range such as 0-8
      autoscale: 8-2                       | min must be from 0 to 2, not 8
      autoscale: {min: 2}                  | 'max' is missing
      autoscale: {min: 9, max: 8}          | from 0 to 8, found '9'
      autoscale: {max: 8, cpu: 0.7}        | such as 70%, found '0.7'
      autoscale: {max: 8, cpu: 70}         | such as 70%, found '70'
      autoscale: {max: 8, requests: 0}     | from 1 to 1000000
      autoscale: {max: 8, idle: 0s}        | idle must be from 1s
      autoscale: 0-8                       | it has no port
      autoscale: 2-8, instances: 9         | from 2 to 8 instances, not 9
      autoscale: 1-8, instances: per-node  | a per-node service has no number
      autoscale: 1-8, singleton: true      | its max must be 1
      canary: 1, singleton: true           | a canary runs beside the old instances
      canary: 1, volumes: [data]           | a canary runs beside the old instances
      canary: 10%                          | expected a whole number
      """)
  void aMistakeIsRefusedWithItsCause(String keys, String cause) {
    assertThatThrownBy(() -> read(keys))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("spec")
        .hasMessageContaining(cause);
  }
}
