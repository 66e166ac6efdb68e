package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import org.junit.jupiter.api.Test;

class SignedGrantTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final ClusterKey OTHER_KEY = new ClusterKey("x".repeat(32).getBytes(UTF_8));
  private static final ContainerId ID = new ContainerId(1, 7);
  private static final Grant GRANT =
      new Grant(
          ID,
          new AppId(1),
          "owner",
          "a",
          TaskSpec.DEFAULT_SIZE,
          new Grant.Command(new Task("t", 0, 1, 1), Launch.of("true"), "app-1", false));
  private static final SignedGrant SIGNED = SignedGrant.sign(GRANT, KEY);

  @Test
  void holdsOnlyForItsKeyContainerAndNode() {
    assertThat(SIGNED.verify(KEY, ID, "a")).contains(GRANT);
    assertThat(SIGNED.verify(OTHER_KEY, ID, "a")).isEmpty();
    assertThat(SIGNED.verify(KEY, new ContainerId(1, 8), "a")).isEmpty();
    assertThat(SIGNED.verify(KEY, ID, "b")).isEmpty();
  }

  @Test
  void aChangedCommandIsNoticed() {
    SignedGrant changed =
        new SignedGrant(
            new Blob(
                new String(SIGNED.json().bytes(), UTF_8)
                    .replace("\"true\"", "\"false\"")
                    .getBytes(UTF_8)),
            SIGNED.signature(),
            SIGNED.ticket());
    assertThat(changed.verify(KEY, ID, "a")).isEmpty();
  }

  @Test
  void aTicketNamesOnlyItsOwnContainer() {
    assertThat(SignedGrant.redeem(SIGNED.ticket(), KEY)).contains(ID);
    assertThat(SignedGrant.redeem(SIGNED.ticket().replace("c-1-7", "c-1-8"), KEY)).isEmpty();
    assertThat(
            SignedGrant.redeem(
                "c-1-7." + KEY.signText(ClusterKey.Purpose.CONTAINER_ACCESS, "c-1-7"), KEY))
        .isEmpty();
  }
}
