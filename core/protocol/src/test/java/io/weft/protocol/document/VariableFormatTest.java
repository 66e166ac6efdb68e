package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.protocol.Codec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VariableFormatTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "secrets: {DB: '${DB}'}",
        "secrets: {DB: $DB}",
        "secrets: {DB: '${DB:-hush}'}",
        "secrets: {DB: 'me:${PW}@hush'}",
        "secrets: {DB: '$(cat hush)'}",
        "secrets: {DB: '${{ secrets.hush }}'}",
        "env: {DB: '${DB}'}"
      })
  void aReferenceThatNothingFillsInIsRefusedWithTheFormThatDoes(String keys) {
    assertThatThrownBy(() -> local(keys))
        .hasMessageContainingAll("spec.yaml, line 1: tasks.a.", "write {env: DB}")
        .hasMessageNotContaining("hush");
  }

  @Test
  void valuesAreReadWhereTheSpecIsSubmittedAndReachTheClusterUnchanged() throws IOException {
    Files.writeString(folder.resolve("line"), " ${pass} \r\n");
    Files.writeString(folder.resolve("key"), "begin\nend\n");

    AppSpec spec =
        local(
            "secrets: {A: {env: PATH}, B: {file: line}, C: {file: key}, D: {value: '${D}'}, E: pa$$w0rd$X}, env: {F: {value: $F}, G: '${HOME}'}");

    assertThat(spec.tasks().get(0).launch().env())
        .isEqualTo(
            Map.of(
                "A",
                System.getenv("PATH"),
                "B",
                " ${pass} ",
                "C",
                "begin\nend\n",
                "D",
                "${D}",
                "E",
                "pa$$w0rd$X",
                "F",
                "$F",
                "G",
                "${HOME}"));
    assertThat(
            SpecFormat.readUploaded(
                Documents.parseExpanded("request", Codec.encode(SpecFormat.write(spec)))))
        .isEqualTo(spec);
  }

  @ParameterizedTest
  @ValueSource(strings = {"secrets: {A: {env: PATH}}", "env: {A: {file: /etc/hostname}}"})
  void aResourceManagerReadsNoneOfItsOwn(String keys) {
    assertThatThrownBy(() -> SpecFormat.readUploaded(document(keys)))
        .hasMessageContaining("give the value itself");
  }

  @Test
  void aSourceThatCannotBeReadIsNamed() {
    assertThatThrownBy(() -> local("secrets: {A: {env: WEFT_UNSET}}"))
        .hasMessageContaining("secrets.A.env: you have no variable WEFT_UNSET");
    assertThatThrownBy(() -> local("secrets: {A: {file: absent}}"))
        .hasMessageContainingAll("secrets.A.file: cannot read", "absent");
    assertThatThrownBy(() -> local("secrets: {A: {hush}}"))
        .hasMessageContaining("{env: NAME}")
        .hasMessageNotContaining("hush");
  }

  @Test
  void aStoredSecretIsOnlyANameUnderSecrets() {
    assertThat(local("secrets: {A: {secret: db}}").storedSecrets()).containsExactly("db");

    assertThatThrownBy(() -> local("env: {A: {secret: db}}"))
        .hasMessageContaining("belongs under 'secrets'");
    assertThatThrownBy(() -> local("env: {A: b}, secrets: {A: {secret: db}}"))
        .hasMessageContainingAll("line 1", "A has both a value and a stored secret");
    assertThatThrownBy(() -> local("secrets: {A: {secret: 'hush!'}}"))
        .hasMessageContaining("secrets.A.secret: a stored secret's name takes")
        .hasMessageNotContaining("hush");
  }

  private AppSpec local(String keys) {
    return SpecFormat.read(document(keys), "app", new LocalFolder(folder));
  }

  private static Value document(String keys) {
    return Documents.parse(
        "spec.yaml", ("tasks: {a: {command: [a], " + keys + "}}").getBytes(UTF_8));
  }
}
