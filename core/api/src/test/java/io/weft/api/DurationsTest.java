package io.weft.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"1h30m", "90m", "1.5h", "1H 30M", "5400s", "90 minutes", " 1 hour 30 min "})
  void everySpellingReadsAlike(String text) {
    assertThat(Durations.parse(text)).isEqualTo(Duration.ofMinutes(90));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "10", "1h30", "-5s", "5 fortnights", "s", "1:30"})
  void aNumberWithoutAKnownUnitIsRefused(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse(text))
        .withMessageContaining("like 90s");
  }

  @Test
  void aHugeDurationIsRefusedAndDoesNotOverflow() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse("999999999999999d"))
        .withMessageContaining("over the limit");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0s", "1ms", "1m", "1h30m", "2d3h4m5s6ms"})
  void formatIsExact(String text) {
    assertThat(Durations.format(Durations.parse(text))).isEqualTo(text);
  }
}
