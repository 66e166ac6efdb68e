package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.FeatureLevel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageFormatTest {
  private static final String HEX = "ab".repeat(32);

  @TempDir Path folder;

  @BeforeEach
  void writeFiles() throws IOException {
    Files.writeString(Files.createDirectory(folder.resolve("out")).resolve("app.tar"), "tar");
    Files.writeString(folder.resolve("password"), "hush-hush\n");
  }

  @ParameterizedTest
  @CsvSource({
    "python, docker.io/library/python:latest",
    "python:3.10, docker.io/library/python:3.10",
    "localhost:5000, docker.io/library/localhost:5000",
    "grafana/loki:V2_x, docker.io/grafana/loki:V2_x",
    "index.docker.io/redis, docker.io/library/redis:latest",
    "localhost/a, localhost/a:latest",
    "Reg.Example.com:5000/a__b/c--d.e, reg.example.com:5000/a__b/c--d.e:latest",
    "[::1]:5000/a:1, [::1]:5000/a:1",
    "oci:5000/a, oci:5000/a:latest",
    "a@sha256:HEX, docker.io/library/a@sha256:HEX",
    "h:1/a:2@sha256:HEX, h:1/a:2@sha256:HEX"
  })
  void aReferenceGetsDockersDefaults(String written, String full) {
    assertThat(task("image: '" + written + "'").image().reference())
        .hasToString(full.replace("HEX", HEX));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          image: 'docker://python'                         | leave out 'docker://'
          image: 'https://example.com/a'                   | leave out 'https://'
          image: 'https://me:hush@example.com/a'           | holds no user or password
          image: 'me:hush@example.com/a'                   | holds no user or password
          image: 'me:hush@example.com'                     | digest is 'sha256:' and 64
          image: Shop/Api                                  | write 'shop/api' for 'Shop/Api'
          image: 'a b'                                     | takes letters and digits
          image: 'a:'                                      | tag takes
          image: 'a:${TAG}'                                | tag takes
          image: example.com/                              | takes letters and digits
          image: 'h:99999/a'                               | port must be from 1 to 65535
          image: 'a@sha256:abc'                            | 64 lower-case hex digits
          image: 'sha256:HEX'                              | names no repository
          image: out/app.tar                               | write docker-archive:out/app.tar
          image: 'docker-daemon:a:1'                       | 'skopeo copy' makes an archive
          image: 'oci-archive:'                            | give the archive's path
          image: 'oci-archive:gone.tar'                    | gone.tar: no such file
          image: 'oci-archive:out'                         | 'out' is a folder
          image: 'oci-archive:https://example.com/a.tar'   | a local file, not a URL
          image: 'oci-archive:out/app.tar:'                | must name an image in it
          image: [a]                                       | expected one value
          image: {user: me}                                | 'name' is missing
          image: {name: a, sha256: HEX}                    | write a digest as NAME@sha256:DIGEST
          image: {name: a, user: root}                     | the user at the registry
          image: {name: a, password: hush}                 | 'user' is missing
          image: {name: a, user: 'me:hush', password: p}   | cannot hold a ':'
          image: {name: a, user: me, password: {hush}}     | expected text, or one of
          image: {name: a, user: me, password: '${PW}'}    | write {env: PW}
          image: {name: a, user: me, password: <hidden>}   | write the secret in again
          image: {name: 'oci-archive:out/app.tar', user: me, password: hush} | takes no user
          image: {name: a, entrypoint: sh -c}              | write a list
          image: {name: a, entrypoint: []}                 | the command is empty
          image: {name: a, workdir: ../up}                 | inside the working directory
          image: a, entrypoint: [sh]                       | belongs under 'image'
          image: a, working_dir: /app                      | belongs under 'image'
          image: {name: a, entrypoint: [python, -c]}, command: ['f(${WEFT_ITEM})'], each: password | never pasted
          """)
  void aMistakeIsNamedWithItsPlaceAndWithoutThePassword(String keys, String cause) {
    assertThatThrownBy(() -> task(keys))
        .hasMessageContainingAll("spec.yaml, line 1: tasks.a", cause)
        .hasMessageNotContaining("hush");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          services: {a: {image: a, config: {b: 1}}}                     | the service has no 'jar'
          services: {a: {image: a, jar: 'file:/a.jar', java: 21}}       | an image brings its own
          services: {a: {image: {name: a, workdir: /a}, jar: 'file:/a.jar'}} | takes no entrypoint or workdir
          master: {image: a}                                            | 'jar' is missing
          """)
  void aVerticlesKeysMustFitTheImage(String yaml, String cause) {
    assertThatThrownBy(() -> read(yaml)).hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tasks: {a: {image: 'python:3.13'}}",
        "tasks: {a: {image: {name: a, entrypoint: [], workdir: .}, command: [x]}}",
        "tasks: {a: {image: 'docker-archive:out/app.tar:shop/api:1'}}",
        "services: {a: {image: {name: a, user: me, password: {secret: s}, entrypoint: [sh, '']}}}",
        "services: {a: {image: a, jar: 'file:/a.jar'}}",
        "master: {image: 'oci-archive:out/app.tar', jar: 'file:/a.jar'}"
      })
  void whatTheApiShowsReadsBackAndNeedsItsLevel(String yaml) {
    AppSpec spec = read("{name: n, " + yaml + "}");
    String shown = SpecText.yaml(Codec.encode(Secrets.shown(spec)));

    assertThat(SpecFormat.readUploaded(Documents.parse("shown", shown.getBytes(UTF_8))))
        .isEqualTo(spec);
    assertThat(Codec.decode(Codec.encode(spec), AppSpec.class)).isEqualTo(spec);
    assertThat(spec.launches().get(0).image()).isNotNull();
    assertThat(FeatureLevel.neededBy(spec)).isEqualTo(FeatureLevel.IMAGES);
  }

  @Test
  void anArchiveIsAnUploadAndNoFileOfTheWorkingDirectory() throws IOException {
    Launch launch = task("image: 'docker-archive:out/app.tar:shop/api:1'");
    FileRef upload = new FileRef("app.tar", Digests.sha256(folder.resolve("out/app.tar")), false);

    assertThat(launch.uploads()).containsExactly(upload);
    assertThat(launch.files()).isEmpty();
    assertThat(launch.image().archiveFormat()).isEqualTo(Image.ArchiveFormat.DOCKER);
    assertThat(launch.image().nameInArchive()).isEqualTo("shop/api:1");

    Value request =
        Documents.parse("body", "tasks: {a: {image: 'oci-archive:out/app.tar'}}".getBytes(UTF_8));
    assertThat(SpecFormat.readUploaded(request, List.of(upload)).uploads()).containsExactly(upload);
  }

  @Test
  void emptyTextClearsTheEntrypointAndNoValueKeepsIt() {
    assertThat(task("image: {name: a, entrypoint: ''}, command: [x]").image().entrypoint())
        .isEmpty();
    assertThat(task("image: {name: a, entrypoint: null}").image().entrypoint()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"hush-hush", "{file: password}", "{value: '${hush}'}"})
  void aPasswordReachesTheClusterAndIsShownNowhere(String password) {
    AppSpec spec = service("{name: a, user: me, password: " + password + "}");
    Launch launch = spec.launches().get(0);
    String value = launch.image().password();

    assertThat(value).isIn("hush-hush", "${hush}");
    assertThat(
            SpecFormat.readUploaded(Documents.parse("body", Codec.encode(SpecFormat.write(spec)))))
        .isEqualTo(spec);
    assertThat(launch.env()).isEmpty();
    assertThat(Secrets.shown(spec).at("/services/a/image/password").asText()).isEqualTo("<hidden>");
    assertThat(Secrets.hiddenIn("refused " + value, launch)).isEqualTo("refused <hidden>");
    assertThat(spec + " " + launch + " " + launch.image()).doesNotContain("hush");
    for (String other :
        List.of("a", "{name: a, workdir: /a}", "{name: a, user: me, password: {secret: s}}")) {
      assertThat(
              SpecChanges.between(spec, service(other)).toString()
                  + SpecChanges.between(service(other), spec))
          .contains("<hidden>")
          .doesNotContain("hush");
    }
  }

  @Test
  void anUpdateNamesWhatChangesInTheImage() {
    assertThat(SpecChanges.between(service("'a:1'"), service("'a:2'")))
        .containsExactly("services.a.image: a:1 -> a:2");
    assertThat(
            SpecChanges.between(
                service("{name: a, user: me, password: hush-1}"),
                service("{name: a, user: me, password: hush-2}")))
        .containsExactly("services.a.image.password: changed");
  }

  private AppSpec service(String image) {
    return read("{name: n, services: {a: {image: " + image + "}}}");
  }

  private Launch task(String keys) {
    return read("tasks: {a: {" + keys + "}}").tasks().get(0).launch();
  }

  private AppSpec read(String yaml) {
    return SpecFormat.read(
        Documents.parse("spec.yaml", yaml.replace("HEX", HEX).getBytes(UTF_8)),
        "app",
        new LocalFolder(folder));
  }
}
