package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AlertEvent;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Webhook;
import io.weft.protocol.Codec;
import io.weft.protocol.FeatureLevel;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NotifyFormatTest {
  private static final String URL = "https://ann:s3cret@hooks.example.org:8443/T0/s3cret?k=s3cret";
  private static final SpecFormat.LocalFiles LOCAL =
      new SpecFormat.LocalFiles() {
        @Override
        public FileRef describe(String path) {
          return new FileRef(path, "0".repeat(64), false);
        }

        @Override
        public String variable(String name) {
          return URL + "\n";
        }
      };

  @Test
  void aWebhookIsAUrlOrKeysAndAListHoldsEither() {
    assertThat(read(URL).webhooks()).containsExactly(Webhook.of(URL));
    assertThat(read("{url: {env: HOOK}}").webhooks()).containsExactly(Webhook.of(URL));
    assertThat(read("[{secret: a}, {url: {secret: b}, on: [Ended, failed]}]").webhooks())
        .containsExactly(
            Webhook.ofStoredSecret("a"),
            new Webhook(
                null, "b", List.of(AlertEvent.FAILED, AlertEvent.SUCCEEDED, AlertEvent.KILLED)));
  }

  /** YAML 1.1 would read the key as a boolean. */
  @Test
  void aBareOnIsAKey() {
    assertThat(read("\n  url: http://h\n  on: killed").webhooks().get(0).on())
        .containsExactly(AlertEvent.KILLED);
  }

  @Test
  void readsWhatItWrites() {
    AppSpec spec = read("['" + URL + "', {url: {secret: b}, on: [crashing, resolved]}]");

    assertThat(parse(Codec.encode(SpecFormat.write(spec)))).isEqualTo(spec);
    assertThat(spec.storedSecrets()).containsExactly("b");
    assertThat(FeatureLevel.neededBy(read(URL))).isEqualTo(2);
  }

  @Test
  void onlyAUrlsOriginIsShown() {
    String shown = SpecText.yaml(Codec.encode(Secrets.shown(read(URL))));

    assertThat(shown).contains("https://hooks.example.org:8443/<hidden>").doesNotContain("s3cret");
    assertThat(read(URL).toString()).doesNotContain("s3cret");
    assertThatThrownBy(() -> parse(shown.getBytes(UTF_8)))
        .hasMessageContaining("write the secret in again");
    assertThat(SpecChanges.between(read(URL), read(URL + "2"))).containsExactly("notify: changed");
    assertThat(SpecChanges.between(read("[]"), read(URL)))
        .singleElement()
        .asString()
        .startsWith("notify: added")
        .doesNotContain("s3cret");
  }

  @Test
  void aShownSpecWithAStoredSecretReadsBack() {
    AppSpec spec = read("[{secret: a}, 'http://h:9/']");

    assertThat(parse(SpecText.yaml(Codec.encode(Secrets.shown(spec))).getBytes(UTF_8)))
        .isEqualTo(spec);
  }

  @Test
  void aMessageRepeatsNoSecretOfAConfigAndNoLoginOfAUrl() {
    Launch launch =
        parse(
                "services: {a: {jar: a.jar, verticle: A, env: {DB: 'pg://ann:one1@db'}, config: {db: {password: two2, tokens: [three3], name: shop}}}}"
                    .getBytes(UTF_8))
            .launches()
            .get(0);

    assertThat(Secrets.hiddenIn("pg://ann:one1@db two2 three3 shop", launch))
        .isEqualTo("pg://<hidden>@db <hidden> <hidden> shop");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ftp://h/s3cret                         | notify: a webhook's URL is like
          hooks.example.org/s3cret               | notify: a webhook's URL is like
          https://h/s3cret/${TOKEN}              | write {env: NAME}
          https://h:99999/s3cret                 | notify: a webhook's URL is like
          {https://h/s3cret}                     | notify: expected a URL, or {url: URL
          {url: {secret: https://h/s3cret}}      | notify.url.secret: a stored secret's name
          {url: http://h, on: https://h/s3cret}  | notify.on: this is no event of an app
          {url: http://h, on: [node-lost]}       | 'node-lost' is no event of an app; those are ended, failed
          {url: http://h, on: []}                | notify.on: a webhook needs at least one event
          {url: http://h, on: [resolved]}        | name that event too
          {on: failed}                           | notify: 'url' is missing
          [a, b, c, d, e, f, g, h, i]            | at most 8 webhooks
          """)
  void aMistakeIsNamedWithoutItsUrl(String notify, String message) {
    assertThatThrownBy(() -> read(notify))
        .isInstanceOf(Refusal.class)
        .hasMessageStartingWith("app.yaml, line 3")
        .hasMessageContaining(message)
        .hasMessageNotContaining("s3cret");
  }

  @Test
  void theClusterHasEventsOfItsOwnAndNoStoredSecrets() {
    assertThat(readOfCluster(URL).get(0).on().toString())
        .isEqualTo("[node-lost, node-unhealthy, low-disk, no-standby, resolved]");
    assertThatThrownBy(() -> readOfCluster("{url: 'http://h', on: ended}"))
        .hasMessageContaining("'ended' is no event of the cluster; those are node-lost");
    assertThatThrownBy(() -> readOfCluster("{secret: a}")).hasMessageContaining("{file: PATH}");
  }

  private static List<Webhook> readOfCluster(String notify) {
    return NotifyFormat.readOfCluster(Documents.parse("rm.yaml", notify.getBytes(UTF_8)), LOCAL);
  }

  private static AppSpec read(String notify) {
    return parse(("name: a\nservices: {a: {command: x}}\nnotify: " + notify).getBytes(UTF_8));
  }

  private static AppSpec parse(byte[] spec) {
    return SpecFormat.read(Documents.parse("app.yaml", spec), "app", LOCAL);
  }

  @Test
  void secretsThatOverlapOrArePartsOfTheMarkAreHiddenOnce() {
    assertThat(
            Secrets.hiddenIn(
                "a <hid den> abcdef z", List.of("<hid", "den>", "<hid", "abcd", "cdef")))
        .isEqualTo("a <hidden> <hidden> <hidden> z");
  }

  @Test
  void aConfigWithHalfOfACharacterIsHiddenWhole() {
    String config = "{\"a\": \"" + Character.MIN_HIGH_SURROGATE + "\"}";

    assertThat(
            Secrets.hiddenIn(
                "bad " + config,
                Launch.ofVerticle(
                    "Master", List.of(new FileRef("a.jar", "0".repeat(64), false)), config)))
        .isEqualTo("bad <hidden>");
  }
}
