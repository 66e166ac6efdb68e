package io.weft.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResourcesTest {
  private static final Resources NODE = Resources.of(4 * Sizes.GIB, 2).with("gpu", 2);

  @Test
  void everyDimensionMustFit() {
    assertThat(NODE.fitsIn(NODE)).isTrue();
    assertThat(
            List.of(
                Resources.of(4 * Sizes.GIB + 1, 1),
                Resources.of(1, 2.001),
                Resources.NONE.with("gpu", 3),
                Resources.NONE.with("fpga", 1)))
        .noneMatch(size -> size.fitsIn(NODE));
  }

  @Test
  void whatNeedsNothingFitsANodeThatHasShrunkBelowItsLoad() {
    assertThat(Resources.NONE.fitsIn(Resources.NONE.minus(NODE))).isTrue();
  }

  @Test
  void fractionsOfACpuAddUpExactly() {
    Resources sum =
        Collections.nCopies(10, Resources.of(0, 0.1)).stream()
            .reduce(Resources.NONE, Resources::plus);
    assertThat(sum).isEqualTo(Resources.of(0, 1));
  }

  @Test
  void aCountOfZeroAndLetterCaseMakeNoDifference() {
    assertThat(NODE.minus(Resources.NONE.with("GPU", 2))).isEqualTo(Resources.of(4 * Sizes.GIB, 2));
  }

  @Test
  void aShareIsThatOfTheScarcestResource() {
    assertThat(Resources.of(Sizes.GIB, 0.1).with("gpu", 1).shareOf(NODE)).isEqualTo(0.5);
  }
}
