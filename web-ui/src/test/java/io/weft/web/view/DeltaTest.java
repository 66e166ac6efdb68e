package io.weft.web.view;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.protocol.Codec;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeltaTest {
  private static final YAMLMapper YAML = new YAMLMapper();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {a: [1, 2]}         | {a: [1, 2]}         | []
      {a: [1, 2], b: 3}   | {a: [1, 4], b: 3}   | [[[a, 1], 4]]
      {a: [1]}            | {a: [1, 2]}         | [[[a], [1, 2]]]
      {a: 1, b: 2}        | {b: null, c: 3}     | [[[b], null], [[c], 3], [[a]]]
      [{id: x, size: 1}]  | [{id: y, size: 1}]  | [[[0], {id: y, size: 1}]]
      """)
  void itHoldsOnlyWhatDiffers(String before, String after, String steps) throws IOException {
    assertThat(Codec.tree(Delta.between(YAML.readTree(before), YAML.readTree(after))))
        .isEqualTo(YAML.readTree(steps));
  }
}
