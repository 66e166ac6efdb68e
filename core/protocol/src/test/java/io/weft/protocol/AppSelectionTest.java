package io.weft.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppState;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class AppSelectionTest {
  private final AppSelection selection =
      new AppSelection("ann", "a&b", List.of("failed,Killed"), Duration.ofSeconds(5));

  @Test
  void anAppMustMatchEachPartThatIsGiven() {
    assertThat(selection.matches("ann", "a&b", AppState.KILLED, 5000)).isTrue();
    assertThat(selection.matches("bob", "a&b", AppState.KILLED, 5000)).isFalse();
    assertThat(selection.matches("ann", "a", AppState.KILLED, 5000)).isFalse();
    assertThat(selection.matches("ann", "a&b", AppState.RUNNING, 5000)).isFalse();
    assertThat(selection.matches("ann", "a&b", AppState.KILLED, 5001)).isFalse();
    assertThat(
            new AppSelection(null, null, List.of(), null).matches("bob", "a", AppState.RUNNING, 9))
        .isTrue();
  }

  @Test
  void aQueryKeepsNamesAsText() {
    assertThat(selection.toQuery())
        .isEqualTo("user=ann&name=a%26b&state=FAILED&state=KILLED&since=5s");
  }
}
