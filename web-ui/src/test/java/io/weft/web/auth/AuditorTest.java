package io.weft.web.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.http.HttpMethod;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AuditorTest {

  @ParameterizedTest
  @CsvSource({"503, true", "401, false", "403, false", "404, false", "429, false"})
  void waitingToEnterAContainerIsNoRefusalAndBeingKeptOutIsOne(int status, boolean ordinary) {
    assertThat(Auditor.isOrdinaryError(HttpMethod.GET, "/api/v1/apps/shop/exec", status))
        .isEqualTo(ordinary);
  }
}
