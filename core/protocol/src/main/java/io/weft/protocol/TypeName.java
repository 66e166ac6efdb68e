package io.weft.protocol;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The name under which one record of a sealed interface is stored and sent, where that is not its
 * simple name. A record that is renamed keeps its first name here, or old data would not be read.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface TypeName {
  String value();
}
