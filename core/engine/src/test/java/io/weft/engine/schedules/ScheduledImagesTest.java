package io.weft.engine.schedules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Image;
import io.weft.api.Outcome;
import io.weft.protocol.Codec;
import org.junit.jupiter.api.Test;

class ScheduledImagesTest extends ScheduleDriver {
  @Test
  void aRunAndItsRerunKeepThePasswordThroughATakeover() {
    submit(ANN, nightly("schedule: '0 3 * * *'", "image: {name: a, user: ci, password: hush}"));
    takeOver();
    at("01T03:00");
    AppId run = cluster.state().apps().iterator().next().id();
    finish(Outcome.failed(1, ""));
    cluster.step(engine -> engine.rerun(ANN.holder(), run, false, null, cluster.nowMillis()));

    assertThat(cluster.state().apps())
        .hasSize(2)
        .extracting(app -> app.spec().launches().get(0).image())
        .containsOnly(Image.of("a").withLogin("ci", "hush"));
    assertThat(Codec.pretty(report())).doesNotContain("hush");
  }

  @Test
  void aColleaguesCheckoutReplacesTheScheduleOnlyForTheSameRepository() {
    submit(ANN, unnamed("a:1").withNamedAfter("/ann/job.yaml"));

    assertThatThrownBy(() -> submit(BOB, unnamed("b:1").withNamedAfter("/bob/job.yaml")))
        .hasMessageContaining("only a default name");
    submit(BOB, unnamed("a:2").withNamedAfter("/bob/job.yaml"));
    assertThat(stored().spec().launches().get(0).image()).isEqualTo(Image.of("a:2"));
  }

  private static AppSpec unnamed(String image) {
    return spec("{group: team, schedule: '@daily', tasks: {t: {image: '%s'}}}".formatted(image));
  }
}
