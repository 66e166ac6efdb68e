package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.protocol.Codec;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilesAndSecretsTest {
  private static final String HASH = "ab".repeat(32);

  @Test
  void eachFormOfAFileIsReadAndSurvivesBeingWritten() {
    AppSpec spec =
        read(
            """
        tasks:
          a:
            command: [a]
            files:
              - dir/plain.txt
              - {path: env.tar.gz, unpack: yes}
              - https://example.org/a%20b.bin#sha256=HASH
              - {url: "file:/data/", name: in/all, public: true}
        """
                .replace("HASH", HASH.toUpperCase(Locale.ROOT)));

    assertThat(spec.tasks().get(0).launch().files())
        .containsExactly(
            new FileRef("plain.txt", HASH, false),
                new FileRef("env", HASH, false, null, true, false),
            new FileRef("a b.bin", HASH, false, "https://example.org/a%20b.bin", false, false),
                new FileRef("in/all", "", false, "file:/data/", false, true));
    assertThat(read(new String(Codec.encode(SpecFormat.write(spec)), UTF_8))).isEqualTo(spec);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {url: 'h/a'}                       | write it like https://host/path
      {url: 'file://host/a'}             | is like https://host/path
      'https://h/'                       | give it a 'name'
      {path: a, name: ../a}              | inside the working directory
      {path: a, sha256: '00'}            | a has the SHA-256 abab
      a, {path: b, name: a/b}            | would lie inside 'a'
      """,
      quoteCharacter = '`')
  void aWrongFileIsRefusedAtItsLine(String files, String cause) {
    assertThatThrownBy(() -> read("tasks: {a: {command: [a], files: [" + files + "]}}"))
        .hasMessageContainingAll("spec.yaml, line 1", cause);
  }

  @Test
  void whatIsShownHoldsNoSecretAndCannotBeSubmittedByMistake() {
    AppSpec spec =
        read(
            """
        services:
          a:
            jar: https://me:hush1@example.org/a.jar?signature=hush2
            verticle: A
            secrets: {PIN: hush3}
            env: {DB_PASSWORD: hush4, DB: "postgres://me:hush5@db/x", COLOUR: blue}
            config: {db: [{apiKey: hush6, port: 5432}]}
        """);

    String shown = Secrets.shown(spec).toString();
    assertThat(shown).doesNotContain("hush").contains("PIN", "blue", "5432", "example.org/a.jar");
    assertThat(spec.toString()).doesNotContain("hush");
    assertThatThrownBy(() -> read(shown)).hasMessageContaining("write the secret in again");
    assertThatThrownBy(() -> read("tasks: {a: {command: [a], secrets: hush}}"))
        .hasMessageNotContaining("hush");
  }

  private static AppSpec read(String text) {
    return SpecFormat.read(
        Documents.parse("spec.yaml", text.getBytes(UTF_8)),
        "app",
        path -> new FileRef(Path.of(path).getFileName().toString(), HASH, false));
  }
}
