package io.weft.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SizesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "512m",
        "512M",
        "512MB",
        "512mb",
        "512 MiB",
        "512Mi",
        " 512\u00a0mib ",
        "0.5g",
        ".5GiB",
        "524288k",
        "536870912",
        "536870912 bytes"
      })
  void everySpellingIsBinary(String text) {
    assertThat(Sizes.parse(text)).isEqualTo(512L << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "m", "-1g", "1,5g", "1e9", "1 g b", "12x", "1g1m"})
  void anythingElseIsRefusedWithAnExample(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Sizes.parse(text))
        .withMessageContaining("like 512MiB");
  }

  @Test
  void aHugeSizeIsRefusedAndDoesNotOverflow() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Sizes.parse("9999999999999999999t"))
        .withMessageContaining("over the limit of 256 TiB");
  }

  @ParameterizedTest
  @CsvSource({"0, 0 B", "1023, 1023 B", "1024, 1 KiB", "67108864, 64 MiB", "1610612736, 1.5 GiB"})
  void formatsForPeople(long bytes, String text) {
    assertThat(Sizes.format(bytes)).isEqualTo(text);
  }
}
