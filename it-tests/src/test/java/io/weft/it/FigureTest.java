package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Figure;
import io.weft.it.support.Figures;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FigureTest {
  @Test
  void aCostIsBetterWhenItIsLower() {
    Figure time = Figure.cost("Start", "ms", 30, 10, 20).against("YARN", 1234.5);

    assertThat(time.target(30))
        .hasToString(
            "Start: 20 ms (10–30, n=3); YARN: 1,230 ms; 61.7x better; target 30x better, met");
    assertThat(time.target(62).verdict()).isEqualTo("missed");
    assertThat(time.against("bare", 10).target(1 / 3.0).toString())
        .endsWith("2x of it; target 3x of it, met");
  }

  @Test
  void aRateIsBetterWhenItIsHigher() {
    assertThat(Figure.rate("Launches", "a second", 200).against("bare", 800).target(0.3).toString())
        .endsWith("25% of it; target 30% of it, missed");
  }

  @Test
  void aLimitHoldsWhateverTheBaselineIs() {
    assertThat(Figure.cost("Heap", "B", 501).against("YARN", 9000).limit(500).verdict())
        .isEqualTo("missed");
    assertThat(Figure.cost("Cpu", "%", 0).against("YARN", 5).limit(1).toString())
        .endsWith("at most 1 %, met");
    assertThat(Figure.rate("Grants", "a second", 501).limit(500).verdict()).isEqualTo("met");
  }

  @Test
  void manySamplesSpreadByTheirQuartiles() {
    assertThat(Figure.cost("Job", "ms", IntStream.range(0, 100).asDoubleStream().toArray()))
        .hasToString("Job: 50 ms (25–75, n=100)");
  }

  @Test
  void aRerunReplacesItsRow(@TempDir Path folder) {
    new Figures(folder).add(Figure.cost("<a> & b", "ms", 1).against("YARN", 8).target(3));
    new Figures(folder).add(Figure.cost("No target", "ms", 5));
    new Figures(folder).add(Figure.cost("<a> & b", "ms", 4).against("YARN", 8).target(3));

    assertThat(folder.resolve("figures.md"))
        .content(UTF_8)
        .contains(
            """
        ---|
        | <a> & b | 4 ms | YARN: 8 ms | 2x better | 3x better | missed |
        | No target | 5 ms |  |  |  |  |

        """);
    assertThat(folder.resolve("chart.svg"))
        .content(UTF_8)
        .containsOnlyOnce("&lt;a&gt; &amp; b")
        .doesNotContain("No target");
  }
}
