@NullMarked
package io.weft.web.http;

import org.jspecify.annotations.NullMarked;
