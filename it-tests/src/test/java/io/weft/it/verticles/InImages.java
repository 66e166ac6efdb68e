package io.weft.it.verticles;

import io.weft.api.Ask;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;

/** Prints where its Java is, and runs a task in the image that its config names. */
public final class InImages extends MasterVerticle {
  @Override
  protected void onStart(Attempt attempt) {
    System.out.println(System.getProperty("java.home"));
    Image image =
        Image.of(config().getString("image"))
            .withLogin(config().getString("user"), System.getenv("PASSWORD"));
    finishWhen(run(Ask.of("work", 1, Resources.of(64 * Sizes.MIB, 0.1), Launch.ofImage(image))));
  }
}
