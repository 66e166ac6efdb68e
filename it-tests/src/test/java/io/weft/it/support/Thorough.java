package io.weft.it.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A benchmark that takes minutes and has no target. It runs only with {@code -Dthorough}. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = "thorough", matches = "true", disabledReason = "needs -Dthorough")
public @interface Thorough {}
