package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.protocol.Codec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpecTextTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{name: '010', services: {'1e3': {command: [a, '', 'null', '~', 'True', ' b ', 'x: y', '#', \"l1\\r\\nl2\\n\", \"\\u0085\\u2028\\u007f\\u00a0é😀\"], env: {'null': '1.10', ON: 'no'}, memory: 100000000, cpus: 0.25}}}",
        "{name: s, group: team, services: {web: {jar: a.jar, verticle: A, config: {a: 1.10, b: '1', c: [], d: {}, e: null, 'f: g': [true, 'true'], '': 1, '*a': 2}, secrets: {A: {secret: db}}, expose: {port: 443, tls: cert}, instances: 2}}}",
        "{name: j, tasks: {a: {command: [a], outputs: [o], files: [f]}, b: {command: [b], inputs: [a], retries: 2}}}",
        "{name: m, master: {jar: m.jar, verticle: M, secrets: {A: {secret: db}}}}"
      })
  void aShownSpecReadsBackTheSame(String written) {
    AppSpec spec = read(written);
    byte[] shown = Codec.encode(Secrets.shown(spec));

    assertThat(read(SpecText.yaml(shown))).isEqualTo(spec);
    assertThat(read(SpecText.json(shown))).isEqualTo(spec);
  }

  @Test
  void itNamesStoredSecretsAndHidesTheOthers() {
    AppSpec spec =
        read("tasks: {a: {command: [a], secrets: {A: {secret: db-password}, secret: hush}}}");

    assertThat(SpecText.yaml(Codec.encode(Secrets.shown(spec))))
        .contains("secret: \"db-password\"", "secret: \"<hidden>\"", "memory: \"256MiB\"")
        .doesNotContain("hush", "env:");
  }

  private static AppSpec read(String text) {
    return SpecFormat.read(
        Documents.parse("spec", text.getBytes(UTF_8)),
        "app",
        path -> new FileRef(path, "0".repeat(64), false));
  }
}
