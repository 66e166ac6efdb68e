package io.weft.nm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class VerticleLaunchTest {
  @Test
  void onlyWeftsVariablesAreFilledInAndTheyStayText() {
    Map<String, String> env = Map.of("WEFT_PORT_HTTP", "20001", "WEFT_TASK", "a\"$1", "HOME", "/");
    String config =
        """
        {"port":"${WEFT_PORT_HTTP}","url":"h:${WEFT_PORT_HTTP}","task":"${WEFT_TASK}","other":"${HOME} ${WEFT_NONE}"}""";

    assertThat(VerticleLaunch.filledIn(config, env))
        .isEqualTo(
            """
            {"port":20001,"url":"h:20001","task":"a\\"$1","other":"${HOME} ${WEFT_NONE}"}""");
  }
}
