package io.weft.yarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.Launch;
import io.weft.api.TaskSpec;
import io.weft.protocol.Caller;
import io.weft.rm.access.Token;
import io.weft.yarn.shared.Payload;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.yarn.security.client.RMDelegationTokenIdentifier;
import org.junit.jupiter.api.Test;

/** Each sample of version 1 is read, and the same sample marked as version 2 is refused. */
class FormatsTest {
  private static final String LATER = "has format version 2";

  @Test
  void aSubmission() throws IOException {
    assertThat(Submissions.contextOf(submission(1)).getApplicationName()).isEqualTo("sums");
    assertThatThrownBy(() -> Submissions.contextOf(submission(2))).hasMessageContaining(LATER);
  }

  @Test
  void aClientsCredentials() {
    assertThat(TokenSigners.tokenIn(credentials(1)))
        .isEqualTo(new Token("i", new Caller("ann", List.of("g"), Caller.Role.USER), 5, 6L, null));
    assertThatThrownBy(() -> TokenSigners.tokenIn(credentials(2))).hasMessageContaining(LATER);
  }

  @Test
  void aNodeServicesPayload() throws IOException {
    assertThat(Payload.parse("1\napplication_1_2\nt\ns\n<a>\n"))
        .isEqualTo(new Payload("application_1_2", "t", "s", "<a>\n"));
    assertThatThrownBy(() -> Payload.parse("2\n")).hasMessageContaining(LATER);
  }

  private static AppSpec submission(int version) {
    Launch launch =
        Launch.of("application_1_2")
            .withEnv("YARN_SUBMISSION_VERSION", "" + version)
            .withEnv("YARN_SUBMISSION", "H4sIAAAAAAACAxNiKS7NLQYAVjSzOAYAAAA=");
    return AppSpec.ofMaster("sums", new CustomMaster(launch, TaskSpec.DEFAULT_SIZE, true));
  }

  private static RMDelegationTokenIdentifier credentials(int version) {
    String claims =
        """
        {"version":%d,"token":{"id":"i","caller":{"user":"ann","groups":["g"],"role":"user"},"issuedAtMillis":5,"expiresAtMillis":6}}"""
            .formatted(version);
    return new RMDelegationTokenIdentifier(
        new Text("ann"),
        new Text(""),
        new Text(Base64.getUrlEncoder().encode(claims.getBytes(StandardCharsets.UTF_8))));
  }
}
