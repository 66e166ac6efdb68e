package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.verticles.Load;
import java.util.List;
import java.util.function.UnaryOperator;

/** The steady requests of the app "load", which shares the bus "shop". */
public record Traffic(UnaryOperator<String> ask) {
  /** {@code ask} sends its argument to the address "load". */
  public static Traffic start(Weft weft, UnaryOperator<String> ask) {
    weft.deploy("load", Load.class, "--bus shop").exitsWith(0);
    return new Traffic(ask);
  }

  public static Traffic start(Weft weft, Api api) {
    return start(weft, body -> api.request("load", "load", body));
  }

  /** Leaves all that has been sent so far out of the tally. */
  public void reset() {
    ask.apply("reset");
  }

  /** Waits until exactly these values of a field have come back in replies. */
  public void awaitReplies(String field, List<String> values) {
    Eventually.holds(
        () ->
            assertThat(Api.field(Api.items(tally().get("replies")), field))
                .hasSameElementsAs(values));
  }

  /** Stops sending, and checks that every request in the tally got its reply. */
  public void assertNoneFailed() {
    ask.apply("pause");
    Eventually.holds(() -> assertThat(tally().get("open").asInt()).isZero());
    JsonNode tally = tally();
    assertThat(tally.get("failures")).isEmpty();
    assertThat(tally.get("replies")).isNotEmpty();
  }

  private JsonNode tally() {
    return Api.parse(ask.apply("tally"));
  }
}
