package io.weft.nm.images;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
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
          (Mirrors also failed: [m/a: manifest unknown]): r/a: HTTP status: 503 | TRANSIENT  | the registry is out of order
          (Mirrors also failed: [m/a: HTTP status: 429]): r/a: manifest unknown | REFUSED    | the registry has no such image
          Get "https://r/token?scope=secret": EOF                               | TRANSIENT  | the transfer broke off
          Get "https://r/v2/a": read tcp: read: connection reset by peer        | TRANSIENT  | the transfer broke off
          something new                                                         | UNSUITABLE | it fails (something new)
          """)
  void aToolsMessageGivesTheCauseAndNoTicket(String message, PullFailure.Kind kind, String cause) {
    PullFailure failure = PullFailure.of(message, PullFailure.Kind.UNSUITABLE, "it fails");

    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure).hasMessageStartingWith(cause).hasMessageNotContaining("secret");
  }

  @Test
  void aTruncatedArchiveIsRefused() {
    assertThat(PullFailure.of("writing blob: unexpected EOF", PullFailure.Kind.REFUSED, "").kind())
        .isEqualTo(PullFailure.Kind.REFUSED);
  }
}
