@NullMarked
package io.weft.cli.options;

import org.jspecify.annotations.NullMarked;
