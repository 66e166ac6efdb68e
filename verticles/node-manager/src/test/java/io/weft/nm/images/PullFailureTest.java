package io.weft.nm.images;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PullFailureTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          short write: write rootfs/a.h: no space left on device                | NODE_FAULT | its node's disk is full
          pinging container registry r: x509: certificate signed by unknown     | UNSUITABLE | the registry has no TLS
          reading manifest 1 in r/a: received unexpected HTTP status: 503       | TRANSIENT  | the registry is out of order
          reading manifest 1 in r/unauthorized: manifest unknown                | REFUSED    | the registry has no such image
          reading blob 1: Get https://r/a?ticket=secret dial tcp: i/o timeout   | TRANSIENT  | the registry cannot be reached
          something new                                                         | UNSUITABLE | it fails (something new)
          """)
  void aToolsMessageGivesTheCauseAndNoTicket(String message, PullFailure.Kind kind, String cause) {
    PullFailure failure = PullFailure.of(message, PullFailure.Kind.UNSUITABLE, "it fails");

    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure).hasMessageStartingWith(cause).hasMessageNotContaining("secret");
  }
}
