package io.weft.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProgressLineTest {
  private final List<String> drawn = new ArrayList<>();
  private long now;
  private final ProgressLine line =
      new ProgressLine(text -> drawn.add(text.replaceAll("\r|\033\\[[?7]*[Klh]", "")), () -> now);

  @Test
  void aQuickStepShowsNothing() {
    line.set("", () -> "quick");
    pass(400);
    line.clear();
    pass(1000);

    assertThat(drawn).isEmpty();
  }

  @Test
  void aSlowStepIsDrawnWhenItChangesAndIsWipedAtItsEnd() {
    line.set("", () -> "second " + now / 1000);
    pass(1500);
    line.clear();

    assertThat(drawn).containsExactly("second 0", "second 1", "");
  }

  @Test
  void quickStepsInARowAddUp() {
    for (String step : List.of("a", "b")) {
      line.set("", () -> step);
      pass(300);
      line.clear();
    }

    assertThat(drawn).containsExactly("b", "");
  }

  @Test
  void itStaysAwayFromOtherOutputAndReturnsOnceThatPauses() {
    line.set("", () -> "busy");
    pass(500);
    line.hide();
    pass(1000);
    line.reveal();
    pass(100);
    assertThat(drawn).containsExactly("busy", "");

    pass(100);
    line.close();
    line.set("", () -> "late");
    pass(1000);

    assertThat(drawn).containsExactly("busy", "", "busy", "");
  }

  @Test
  void aNarrowTerminalLosesTheBarFirstAndNoTextCanSteerIt() {
    line.set("[##] ", () -> "a\033[2J\nlong text");
    now = 500;

    List.of(80, 20, 10, 3).forEach(line::tick);

    assertThat(drawn).containsExactly("[##] a?[2J long text", "a?[2J long text", "a?[2J ...", "a?");
  }

  private void pass(long millis) {
    for (long end = now + millis; now < end; ) {
      now += ProgressLine.TICK_MILLIS;
      line.tick(80);
    }
  }
}
