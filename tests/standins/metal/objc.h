// A stand-in for the Objective-C runtime and Foundation, stricter than Apple's: whatever would leak, race or be
// undefined there ends the process here, as an uncaught exception does.
//
// It is steered through runtime/controls.h, where a method's name is its selector up to the first colon. A method that
// is made to fail returns nil or NO unless it says otherwise, and with the code -1 any method raises an exception.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace standin {

using NSUInteger = uint64_t;
using SEL = const std::string*;

struct NSRange {
    NSUInteger location, length;
};

[[noreturn]] void raise(const std::string& reason);

inline void require(bool condition, const char* rule) {
    if (!condition) raise(rule);
}

// Only the low byte of a BOOL is defined, so the rest is made to look like YES.
inline uint64_t as_bool(bool value) { return 0x5a5a5a00u | value; }

struct Method {
    template <typename Result, typename... Arguments>
    Method(Result (*function)(Arguments...)) : address(reinterpret_cast<void*>(function)) {}
    void* address;
};
using Methods = std::map<std::string, Method>;

// A class object is an Object with the class methods.
struct Object {
    Object(const char* class_name, const Methods& methods);
    virtual ~Object();
    virtual void dealloc() {}

    const char* class_name;
    const Methods& methods;
    long references = 1;
};

void release(Object* object);
Object* autorelease(Object* object);
void require_alive(const Object* object);
size_t live_objects();

// Logs a call of the running method, and returns the code that it must fail with, or 0.
int injected(size_t size = 0);

// Checks an argument's class.
template <typename T>
T* as(Object* object) {
    require(object != nullptr, "an argument is nil");
    require_alive(object);
    T* typed = dynamic_cast<T*>(object);
    if (!typed) raise(std::string("an argument of the wrong class, ") + object->class_name);
    return typed;
}

// Retains an object for as long as a copy of the result exists.
template <typename T>
std::shared_ptr<T> hold(T* object) {
    object->references++;
    return {object, [](T* held) { release(held); }};
}

struct String : Object {
    explicit String(std::string text);
    std::string text;
};

Object* new_error(long code, const std::string& description);
Object* new_array(Object* only_element);

// Makes a class known to objc_getClass.
struct Class {
    Class(const char* name, Methods class_methods);
    Methods methods;
};

}  // namespace standin
