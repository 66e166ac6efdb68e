package io.weft.protocol;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Sets the name under which a record of a sealed interface is stored and sent. The default is the
 * record's simple name, so a renamed record must keep its first name here, or old data could not be
 * read.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface TypeName {
  String value();
}
