package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.nm.images.ImageConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageLaunchTest {
  private static final Path WORK = Path.of("/node/work");
  private static final Image IMAGE = Image.of("localhost/app");

  @Test
  void theCommandFollowsDockersRules() throws IOException {
    assertThat(command(IMAGE)).containsExactly("entry", "${WEFT_INDEX}", "cmd");
    assertThat(command(IMAGE, "${WEFT_INDEX}")).containsExactly("entry", "${WEFT_INDEX}", "7");
    assertThat(command(IMAGE.withEntrypoint(List.of("own", "${WEFT_INDEX}"))))
        .containsExactly("own", "7");
    assertThat(command(IMAGE.withEntrypoint(List.of()), "ls")).containsExactly("ls");
  }

  @Test
  void aScriptForTheImagesShellGetsNoText() throws IOException {
    ImageConfig shell = new ImageConfig(List.of("sh", "-c"), List.of(), Map.of(), "", "");
    Launch launch = Launch.ofImage(IMAGE, "echo ${WEFT_ITEM}");
    assertThat(
            new ImageLaunch(launch, IMAGE, shell)
                .command(new Placeholders(Map.of("WEFT_ITEM", "; reboot"))))
        .containsExactly("sh", "-c", "echo ${WEFT_ITEM}");
  }

  @Test
  void anImageWithNoProgramNeedsACommand() {
    ImageConfig empty = new ImageConfig(List.of(), List.of(), Map.of(), "", "");
    assertThatThrownBy(
            () ->
                new ImageLaunch(Launch.ofImage(IMAGE), IMAGE, empty)
                    .command(new Placeholders(Map.of())))
        .hasMessage("the image localhost/app names no program; give a command");
  }

  @ParameterizedTest
  @CsvSource({
    "'', , false, /",
    "'', , true, /node/work",
    "/, , true, /node/work",
    "/app, , true, /app",
    "app, , false, /app",
    "/app, ., false, /node/work",
    "/app, sub, false, /node/work/sub",
    "/app, /srv, true, /srv"
  })
  void theFolderIsTheSpecsOrTheImages(
      String inImage, String inSpec, boolean hasOutputs, Path expected) {
    Image image = IMAGE.withWorkdir(inSpec);
    Launch launch = hasOutputs ? Launch.ofImage(image).withOutputs("out") : Launch.ofImage(image);
    assertThat(new ImageLaunch(launch, image, config(inImage)).folder(WORK)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "'',",
    "SIGTERM,",
    "SIGQUIT, QUIT",
    "winch, WINCH",
    "3, 3",
    "SIGRTMIN+3, 37",
    "RTMAX, 64"
  })
  void aStopSignalMayBeSpeltInEachOfDockersWays(String written, String name) throws IOException {
    assertThat(StopSignal.parse(written)).isEqualTo(name);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-9", "65", "SIGRTMAX+1", "STOP IT"})
  void anythingElseIsNoSignal(String written) {
    assertThatThrownBy(() -> StopSignal.parse(written)).hasMessageContaining("is no signal");
  }

  private static List<String> command(Image image, String... words) throws IOException {
    return new ImageLaunch(Launch.ofImage(image, words), image, config(""))
        .command(new Placeholders(Map.of("WEFT_INDEX", "7")));
  }

  private static ImageConfig config(String folder) {
    return new ImageConfig(List.of("entry", "${WEFT_INDEX}"), List.of("cmd"), Map.of(), folder, "");
  }
}
